<edges>
    <edge id="outskirts" from="west" to="bend"/>
    <edge id="short" from="bend" to="first"/>
    <edge id="middle" from="first" to="second"/>
    <edge id="beyond" from="second" to="level"/>
    <edge id="away" from="level" to="east"/>
    <edge id="hill" from="hill" to="first"/>
    <edge id="river" from="first" to="river"/>
    <edge id="mill" from="mill" to="second"/>
    <edge id="quay" from="second" to="quay"/>
    <edge id="yard" from="depot" to="block" allow="rail"/>
    <edge id="track" from="block" to="level" allow="rail"/>
    <edge id="siding" from="level" to="port" allow="rail"/>
</edges>
